#include "runtime/compile/cache.h"

#include <gtest/gtest.h>

#include <atomic>
#include <filesystem>
#include <fstream>
#include <thread>

namespace heddle {
namespace {

namespace fs = std::filesystem;

class KernelCache : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_TRUE(mkdtemp(folder.data()));
    setenv("HEDDLE_CACHE_DIR", folder.c_str(), 1);
  }
  void TearDown() override {
    fs::remove_all(folder);
    unsetenv("HEDDLE_CACHE_MIB");
  }
  static bool store(const Hash& key, std::string image) {
    protocol::Response response;
    response.code.image = std::move(image);
    return Cache().store(key, response);
  }

  std::string folder = testing::TempDir() + "heddle-XXXXXX";
};

TEST_F(KernelCache, DamageToAnyByteIsAMiss) {
  const Hash key = hash_bytes("key");
  ASSERT_TRUE(store(key, "code"));
  const std::string path = Cache().path_of(key);
  const std::string intact = read_file(path).value_or("");
  EXPECT_EQ(Cache().find(key).value_or(protocol::Response()).code.image, "code");
  for (size_t i = 0; i < intact.size(); ++i) {
    std::string damaged = intact;
    damaged[i] ^= 1;
    for (const std::string& bytes : {damaged, intact.substr(0, i)}) {
      std::ofstream(path, std::ios::binary) << bytes;
      EXPECT_FALSE(Cache().find(key)) << i;
    }
  }
}

TEST_F(KernelCache, StaysNearItsLimitAndKeepsOthersFiles) {
  setenv("HEDDLE_CACHE_MIB", "1", 1);
  std::ofstream(folder + "/notes.txt") << "mine";
  for (int i = 0; i < 200; ++i) ASSERT_TRUE(store(hash_bytes(std::to_string(i)), std::string(30'000, 'x')));
  uint64_t total = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) total += entry.file_size();
  EXPECT_LT(total, 1100U << 10);
  EXPECT_TRUE(fs::exists(folder + "/notes.txt"));
}

TEST_F(KernelCache, FolderThatOthersCanWriteIsNotUsed) {
  ASSERT_TRUE(store({}, "code"));
  fs::permissions(folder, fs::perms::all);
  EXPECT_FALSE(Cache().find({}));
}

TEST_F(KernelCache, FolderThatAppearsLaterIsJudgedThen) {
  ASSERT_TRUE(store({}, "code"));
  const std::string elsewhere = folder + "-planted";
  fs::rename(folder, elsewhere);
  const Cache cache;
  EXPECT_FALSE(cache.find({}));
  fs::permissions(elsewhere, fs::perms::all);
  fs::rename(elsewhere, folder);
  EXPECT_FALSE(cache.find({}));
}

TEST_F(KernelCache, OneOfManyCompiles) {
  std::atomic<int> compiled{0};
  std::vector<std::thread> threads(8);
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      const Cache cache;
      const Cache::Claim claim(cache, {});
      if (cache.find({})) return;
      ++compiled;
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
      store({}, "code");
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(compiled, 1);
}

}  // namespace
}  // namespace heddle
