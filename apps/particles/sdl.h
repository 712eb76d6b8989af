#pragma once

namespace apps {

/// Starts SDL's video, and fails unless there is a display.
void open_display();
/// Takes the window's events, and returns false if one of them asks to close it.
bool window_stays_open();

}  // namespace apps
