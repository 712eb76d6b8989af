// Seeded kernels that reach the rewrites of NVIDIA's target. Run this with HEDDLE_PLAN=2, the plan that has them all.
#include <array>
#include <random>

#include "random/seeds.h"
#include "support/opencl_test.h"

namespace heddle::test {
namespace {

constexpr size_t kItems = 256;

class RandomRewrites : public OpenClTest {
 protected:
  template <class T>
  std::vector<T> draw(size_t count, uint64_t limit = ~uint64_t{0}) {
    std::vector<T> values(count);
    for (T& value : values) value = random() % limit;
    return values;
  }

  template <class T>
  struct Formula {
    std::string text;
    T value;
  };

  template <class T>
  Formula<T> logic(int operations, const T* inputs) {
    if (operations == 0) {
      const size_t input = random() % 3;
      const std::string name(1, "abc"[input]);
      return random() % 5 ? Formula<T>{name, inputs[input]} : Formula<T>{"~" + name, ~inputs[input]};
    }
    const int split = static_cast<int>(random() % operations);
    const Formula<T> x = logic(split, inputs), y = logic(operations - 1 - split, inputs);
    const size_t kind = random() % 3;
    return {"(" + x.text + "&|^"[kind] + y.text + ")",
            std::array<T, 3>{x.value & y.value, x.value | y.value, x.value ^ y.value}[kind]};
  }

  template <class T>
  void check_logic(const std::string& type) {
    const std::vector<T> inputs = draw<T>(3);
    std::vector<T> expected;
    std::string body;
    for (size_t i = 0; i < 16; ++i) {
      const Formula<T> formula = logic(3 + static_cast<int>(i % 7), inputs.data());
      body += "{ T a = in[" + std::to_string(3 * i) + "], b = in[" + std::to_string(3 * i + 1) + "], c = in[" +
              std::to_string(3 * i + 2) + "]; *out++ = " + formula.text + "; }\n";
      expected.push_back(formula.value);
    }
    std::vector<T> repeated;
    for (size_t i = 0; i < expected.size(); ++i) repeated.insert(repeated.end(), inputs.begin(), inputs.end());
    cl_mem out = buffer(std::vector<T>(expected.size()));
    run(kernel(build("kernel void k(global T* in, global T* out) {" + body + "}", "-DT=" + type)), {{1}},
        buffer(repeated), out);
    EXPECT_EQ(read<T>(out), expected) << body;
  }

  /// Each work-item folds a row of its own length, which ends with the buffer for the last.
  template <class T>
  void check_rows(const std::string& type) {
    const size_t pitch = 40 + random() % 2 * (random() % 9), step = 1 + random() % 4 / 3;
    const bool chases = random() % 2, keeps_last = random() % 2;
    std::vector<cl_uint> lengths = draw<cl_uint>(kItems, pitch + 1);
    lengths.back() = pitch;
    const std::vector<T> rows = draw<T>(kItems * pitch, 1000), table = draw<T>(1000);
    std::vector<T> expected(kItems);
    for (size_t id = 0; id < kItems; ++id) {
      T sum = 1, last = 0;
      for (size_t k = id * pitch; k < id * pitch + lengths[id]; k += step)
        last = sum, sum = sum * 3 + table[chases ? (rows[k] + sum) & 511 : rows[k]];
      expected[id] = keeps_last ? sum ^ last : sum;
    }
    const std::string options = "-DT=" + type + " -DPITCH=" + std::to_string(pitch) +
                                " -DSTEP=" + std::to_string(step) + " -DCHASES=" + std::to_string(chases) +
                                " -DKEEPS=" + std::to_string(keeps_last);
    cl_mem out = buffer(std::vector<T>(kItems));
    run(kernel(build(R"(kernel void k(global int* lengths, global T* rows, global T* table, global T* out) {
          int id = get_global_id(0);
          T sum = 1, last = 0;
          for (int k = id * PITCH; k < id * PITCH + lengths[id]; k += STEP)
            last = sum, sum = sum * 3 + table[CHASES ? (rows[k] + sum) & 511 : rows[k]];
          out[id] = KEEPS ? sum ^ last : sum;
        })",
                     options)),
        {{kItems}}, buffer(lengths), buffer(rows), buffer(table), out);
    EXPECT_EQ(read<T>(out), expected) << options;
  }

  std::mt19937_64 random;
};

TEST_F(RandomRewrites, LogicOfThreeWords) {
  for (const unsigned seed : seeds()) {
    random.seed(seed);
    seed % 2 ? check_logic<cl_ulong>("ulong") : check_logic<cl_uint>("uint");
  }
}

TEST_F(RandomRewrites, RowsOfUnevenLength) {
  for (const unsigned seed : seeds()) {
    random.seed(seed);
    seed % 2 ? check_rows<cl_ulong>("ulong") : check_rows<cl_uint>("uint");
  }
}

TEST_F(RandomRewrites, DivisionsByOneValue) {
  constexpr cl_int kRounds = 24;
  cl_kernel divide =
      compile(R"(kernel void k(global ulong* dividends, global ulong* divisors, global ulong4* out, int n) {
        ulong d = divisors[get_global_id(0)];
        for (int i = get_global_id(0) * n, end = i + n; i < end; i++) {
          ulong x = dividends[i];
          out[i] = (ulong4)(x / d, x % d, (long)x / (long)d, (long)x % (long)d);
        }
      })");
  const auto any_size = [&] {
    const cl_ulong value = random() % 4 ? random() >> random() % 64 : (cl_ulong{1} << random() % 64) + random() % 3 - 1;
    return random() % 3 ? value : -value;
  };
  for (const unsigned seed : seeds()) {
    random.seed(seed);
    std::vector<cl_ulong> dividends, divisors, expected;
    while (divisors.size() < kItems) {
      const cl_ulong d = divisors.emplace_back(std::max<cl_ulong>(any_size(), 1));
      for (int i = 0; i < kRounds; ++i) {
        cl_ulong x = i % 2 ? any_size() : any_size() / d * d - random() % 2;
        if (x == cl_ulong{1} << 63 && d == ~cl_ulong{0}) x = 1;  // It would overflow.
        const auto sx = static_cast<cl_long>(dividends.emplace_back(x)), sd = static_cast<cl_long>(d);
        expected.insert(expected.end(), {x / d, x % d, static_cast<cl_ulong>(sx / sd), static_cast<cl_ulong>(sx % sd)});
      }
    }
    cl_mem out = buffer(std::vector<cl_ulong>(expected.size()));
    run(divide, {{kItems}}, buffer(dividends), buffer(divisors), out, kRounds);
    EXPECT_EQ(read<cl_ulong>(out), expected) << "seed " << seed;
  }
}

TEST_F(RandomRewrites, ConversionsOfShiftedLongs) {
  for (const unsigned seed : seeds()) {
    random.seed(seed);
    const unsigned shift = 30 + seed % 5;
    const std::vector<cl_ulong> inputs = draw<cl_ulong>(kItems);
    std::vector<float> expected;
    for (const cl_ulong x : inputs) {
      const cl_long high = static_cast<cl_long>(x) >> shift;
      expected.insert(expected.end(), {static_cast<float>(x >> shift), static_cast<float>(high),
                                       static_cast<float>(static_cast<cl_ulong>(high))});
    }
    cl_mem out = buffer(std::vector<float>(expected.size()));
    run(kernel(build(R"(kernel void k(global ulong* in, global float* out) {
          ulong x = in[get_global_id(0)];
          vstore3((float3)(x >> SHIFT, (long)x >> SHIFT, (ulong)((long)x >> SHIFT)), get_global_id(0), out);
        })",
                     "-DSHIFT=" + std::to_string(shift))),
        {{kItems}}, buffer(inputs), out);
    EXPECT_EQ(read<float>(out), expected) << "shift " << shift;
  }
}

}  // namespace
}  // namespace heddle::test
