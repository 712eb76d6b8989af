// C++ for OpenCL.
#include "kernels/kernel_test.h"

namespace heddle::test {
namespace {

class Cxx : public KernelTest, public testing::WithParamInterface<const char*> {
 protected:
  std::vector<int> results_of(const std::string& source) {
    cl_mem out = buffer(std::vector<int>(20));
    run(compile(source, std::string("-cl-std=") + GetParam()), {{20}}, out);
    return read<int>(out);
  }
};

TEST_P(Cxx, HasTemplatesLambdasAndDestructors) {
  const std::vector<int> results = results_of(R"(
    template <class T, int N> struct Row {
      T items[N];
      T& operator[](int i) { return items[i]; }
      template <class F> T fold(F f) const { T all{}; for (T item : items) all = f(all, item); return all; }
    };
    struct Later {
      global int* place;
      ~Later() { *place += 1000; }
    };
    kernel void k(global int* out) {
      const int id = get_global_id(0);
      Later later{out + id};
      Row<int, 4> row;
      for (int i = 0; i < 4; i++) row[(i + id) % 4] = i;
      out[id] = row.fold([&](int all, int item) { return all + max(item, 1) * id; });
    })");
  for (int id = 0; id < 20; id++) EXPECT_EQ(results[id], 1000 + 7 * id);
}

TEST_P(Cxx, ConstructsProgramScopeObjectsFirst) {
  const std::vector<int> results = results_of(R"(
    struct Squares {
      int values[20];
      Squares(int offset) { for (int i = 0; i < 20; i++) values[i] = i * i + offset; }
      ~Squares() { values[0] = 0; }
    };
    global Squares first(3), second(first.values[2]);
    kernel void k(global int* out) { out[get_global_id(0)] = second.values[get_global_id(0)]; })");
  for (int id = 0; id < 20; id++) EXPECT_EQ(results[id], id * id + 7);
}

INSTANTIATE_TEST_SUITE_P(Standards, Cxx, testing::Values("CLC++", "CLC++2021"));

}  // namespace
}  // namespace heddle::test
