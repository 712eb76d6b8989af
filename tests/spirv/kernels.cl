// Each kernel must give the same result from this source as from Clang's SPIR-V. All run 128 work-items in groups of
// 64, with one int in and one out for each.

typedef struct __attribute__((packed)) {
  char tag;
  int value;
} Packed;

typedef struct {
  short low[3];
  long high;
} Pair;

constant int kTable[4] = {3, 1, 4, 1};
global int total = 7;

long weigh(Pair pair) { return pair.low[1] + 2 * pair.high; }
int first_of(const int* anywhere) { return *anywhere; }

kernel void control_flow(global const int* in, global int* out) {
  int i = get_global_id(0), x = in[i], sum = 0;
  for (int k = 0; k < (x & 7); k++) {
    switch ((x >> k) & 3) {
    case 0: sum += kTable[k & 3]; break;
    case 1: continue;
    default: sum ^= x / (k + 1) + x % 5;
    }
    if (sum > 1000) break;
  }
  out[i] = sum;
}

kernel void structs(global const int* in, global int* out) {
  int i = get_global_id(0);
  Pair pair = {{1, in[i], 3}, i};
  Packed packed[2] = {{1, in[i]}, {2, i}};
  out[i] = weigh(pair) + packed[i & 1].value + total;
}

kernel void vectors(global const int* in, global int* out) {
  int i = get_global_id(0);
  int4 v = vload4(i / 4, in);
  uchar4 narrow = convert_uchar4_sat(v >> 20);
  int4 mixed = select(v.wzyx, convert_int4(narrow), v > 0) + (int4)(v.lo, v.hi.yx);
  out[i] = mixed.x ^ mixed.y ^ mixed.w ^ as_int(narrow) ^ any(v < 0);
}

kernel void integers(global const int* in, global int* out) {
  int i = get_global_id(0), x = in[i];
  uint u = x;
  out[i] = mul_hi(x, 12345) ^ mul_hi(u, 12345u) ^ add_sat(x, x) ^ rotate(x, i) ^ clz(x) ^ popcount(x) ^ abs(x) ^
           max(u, 9u) ^ min(x, 9) ^ hadd(u, 77u) ^ clamp(x, -5, 5) ^ upsample((short)x, (ushort)i);
}

kernel void reals(global const int* in, global int* out) {
  int i = get_global_id(0), exponent;
  float x = in[i] * 0x1p-28f, whole;
  float parts[] = {sin(x), pow(fabs(x), x), fract(x, &whole), frexp(x, &exponent), fmod(x, 0.75f), mix(x, 2.0f, 0.25f)};
  int bits = convert_int_rtn(x) + isnan(sqrt(x)) + exponent + (int)whole + (int)exp((double)x);
  for (int k = 0; k < 6; k++) bits = bits * 31 + as_int(parts[k]);
  out[i] = bits;
}

kernel void groups(global const int* in, global int* out) {
  local int shared[64], count;
  int i = get_global_id(0), t = get_local_id(0), own = i;
  if (t == 0) count = 0;
  shared[t] = in[i];
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(&count, in[i] & 3);
  barrier(CLK_LOCAL_MEM_FENCE);
  out[i] = first_of(shared + 63 - t) + first_of(&own) + first_of(in) + count + work_group_reduce_max(in[i]) +
           work_group_scan_exclusive_add(t) + sub_group_broadcast(in[i], 1) + get_num_groups(0) + get_sub_group_id();
}
