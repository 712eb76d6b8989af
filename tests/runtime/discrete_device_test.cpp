// The runtime against a mock device that has memory of its own and ends its commands later, as a GPU does.
#include <gtest/gtest.h>

#include <cstring>
#include <deque>

#include "device_without_kernels.h"
#include "runtime/commands/queue.h"
#include "runtime/commands/transfer.h"

namespace heddle {
namespace {

class MockDevice final : public DeviceWithoutKernels {
 public:
  std::unique_ptr<Stream> create_stream() override { return std::make_unique<MockStream>(*this); }
  void upload(uint64_t address, const void* host, uint64_t size) override {
    std::memcpy(reinterpret_cast<void*>(address), host, size);
    moved += size;
  }
  void download(void* host, uint64_t address, uint64_t size) override {
    std::memcpy(host, reinterpret_cast<void*>(address), size);
    moved += size;
  }

  Command& take_issued() {
    Command& command = *issued.front();
    issued.pop_front();
    return command;
  }

  uint64_t moved = 0;
  std::deque<Command*> issued;

 private:
  class MockStream final : public Stream {
   public:
    explicit MockStream(MockDevice& device) : device_(device) {}
    void launch(const KernelLaunch&, Command&) override {}
    void copy(const Copy& copy, Command& command) override { copy.run_on_host(command.compute_units()); }
    void fill(const Fill& fill, Command& command) override {
      std::memset(reinterpret_cast<void*>(fill.to.acquire(&device_, fill.region, true)), fill.pattern[0],
                  fill.region[0]);
      pass(command);
    }
    void pass(Command& command) override {
      command.begin_async();
      device_.issued.push_back(&command);
    }
    bool is_pipelined() const override { return true; }

   private:
    MockDevice& device_;
  };
};

class DiscreteDevice : public testing::Test {
 protected:
  Ref<Command> fill(char value) {
    return queue->enqueue(CL_COMMAND_FILL_BUFFER, make<Fill>(Location{memory}, Extent{8, 1, 1}, &value, 1), {}, false);
  }
  char* acquire(Device* place, uint64_t offset, uint64_t size, Access access) {
    return reinterpret_cast<char*>(memory->storage().acquire(place, offset, size, access));
  }

  Ref<MockDevice> device = make<MockDevice>();
  Ref<MockDevice> other = make<MockDevice>();
  Ref<Context> context =
      make<Context>(std::vector<Ref<Device>>{device, other}, std::vector<cl_context_properties>{}, nullptr, nullptr);
  Ref<Queue> queue = make<Queue>(*context, *device, CL_QUEUE_PROFILING_ENABLE);
  Ref<Memory> memory = make<Memory>(*context, CL_MEM_OBJECT_BUFFER, 0, 8, nullptr);
};

TEST_F(DiscreteDevice, BytesMoveOnlyWhenStale) {
  std::memcpy(acquire(nullptr, 0, 8, Access::Overwrite), "abcdefgh", 8);
  EXPECT_EQ(std::string(acquire(device.get(), 0, 8, Access::Read), 8), "abcdefgh");
  acquire(device.get(), 2, 4, Access::Read);
  acquire(nullptr, 0, 8, Access::Read);
  EXPECT_EQ(device->moved, 8U);
}

TEST_F(DiscreteDevice, WritesToDifferentRangesOnDifferentDevicesAllSurvive) {
  std::memcpy(acquire(nullptr, 0, 8, Access::Overwrite), "abcdefgh", 8);
  *acquire(device.get(), 1, 2, Access::Write) = '1';
  *acquire(other.get(), 6, 2, Access::Write) = '2';
  *acquire(nullptr, 4, 1, Access::Write) = '3';
  EXPECT_FALSE(memory->storage().is_current(nullptr, 0, 2));
  EXPECT_EQ(std::string(acquire(other.get(), 0, 8, Access::Read), 8), "a1cd3f2h");
  EXPECT_EQ(std::string(acquire(nullptr, 0, 8, Access::Read), 8), "a1cd3f2h");
}

TEST_F(DiscreteDevice, StreamedCommandsAndMarkersOverlapButOthersWait) {
  const Ref<Command> first = fill('x');
  const Ref<Command> second = fill('y');
  const Ref<Command> marker = queue->enqueue(CL_COMMAND_MARKER, nullptr, {}, false);
  const Ref<Command> unmap = queue->enqueue(CL_COMMAND_UNMAP_MEM_OBJECT, nullptr, {}, false);
  ASSERT_EQ(device->issued.size(), 3U);
  const uint64_t start = now();
  device->take_issued().end_async(start, start + 500);
  EXPECT_EQ(first->status(), CL_COMPLETE);
  EXPECT_EQ(first->times().ended - first->times().started, 500U);
  EXPECT_EQ(marker->status(), CL_QUEUED);
  Command& failing = device->take_issued();
  failing.fail({CL_OUT_OF_RESOURCES, "a fault"});
  failing.end_async();
  EXPECT_EQ(unmap->status(), CL_QUEUED);
  device->take_issued().end_async();
  EXPECT_EQ(unmap->wait(), CL_COMPLETE);
  EXPECT_EQ(marker->status(), CL_COMPLETE);
  EXPECT_EQ(second->status(), CL_OUT_OF_RESOURCES);
}

}  // namespace
}  // namespace heddle
