#pragma once
#include "runtime/gl/shared_object.h"
#include "runtime/gl/surface.h"

namespace heddle::gl {

/// A storage that stands for a surface, in the layout of Surface::layout(). Only GL knows how it keeps an image, so an
/// acquire copies it. `owned` is the surface's texture, if that is Heddle's own.
Ref<Storage> share_image(std::shared_ptr<HiddenContext> hidden, const Origin& origin, const Surface& surface,
                         std::shared_ptr<Owned> owned = nullptr);

}  // namespace heddle::gl
