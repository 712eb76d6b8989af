#include "runtime/gl/handover.h"

#include <algorithm>

#include "runtime/commands/queue.h"

namespace heddle::gl {
namespace {

/// Calls `job` for each run of objects that have one hidden context, on its thread. Only EGL images can have several.
void run_in_batches(const std::vector<Ref<Memory>>& objects,
                    const std::function<void(const Api&, std::span<const Ref<Memory>>)>& job) {
  const auto hidden_of = [](const Ref<Memory>& memory) { return SharedObject::of(*memory)->hidden.get(); };
  for (auto first = objects.begin(), end = first; first != objects.end(); first = end) {
    HiddenContext* hidden = hidden_of(*first);
    end = std::find_if(first, objects.end(), [&](const Ref<Memory>& memory) { return hidden_of(memory) != hidden; });
    hidden->run([&] { job(hidden->gl(), {first, end}); });
  }
}

class Acquire final : public Operation {
 public:
  explicit Acquire(std::vector<Ref<Memory>> objects) : objects_(std::move(objects)) {}

  void run(Stream& /*stream*/, Command& command) const override {
    run_in_batches(objects_, [&](const Api& /*gl*/, std::span<const Ref<Memory>> batch) {
      for (const Ref<Memory>& memory : batch)
        SharedObject::of(*memory)->acquire(memory->storage(), command.queue().device());
    });
  }

 private:
  const std::vector<Ref<Memory>> objects_;
};

class Release final : public Operation {
 public:
  explicit Release(std::vector<Ref<Memory>> objects) : objects_(std::move(objects)) {}

  void run(Stream& /*stream*/, Command& command) const override {
    std::optional<Error> failure;
    run_in_batches(objects_, [&](const Api& gl, std::span<const Ref<Memory>> batch) {
      for (const Ref<Memory>& memory : batch) {
        try {
          SharedObject::of(*memory)->release(memory->storage());
        } catch (const Error& error) {
          failure = error;  // The others must still get back to GL.
        }
      }
      gl.finish();
    });
    if (failure) command.fail(*failure);
  }

 private:
  const std::vector<Ref<Memory>> objects_;
};

}  // namespace

void verify_objects(const std::vector<Ref<Memory>>& objects) {
  run_in_batches(objects, [](const Api& /*gl*/, std::span<const Ref<Memory>> batch) {
    for (const Ref<Memory>& memory : batch) SharedObject::of(*memory)->verify();
  });
}

Ref<const Operation> acquire_objects(std::vector<Ref<Memory>> objects) {
  return objects.empty() ? nullptr : make<Acquire>(std::move(objects));
}

Ref<const Operation> release_objects(std::vector<Ref<Memory>> objects) {
  return objects.empty() ? nullptr : make<Release>(std::move(objects));
}

}  // namespace heddle::gl
