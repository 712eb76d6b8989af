#pragma once

namespace heddle::api {

/// The table through which the ICD loader calls. It lives as long as the process.
const void* build_dispatch_table();

}  // namespace heddle::api
