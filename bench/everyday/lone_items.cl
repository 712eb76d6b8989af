// Groups of one work-item, as tutorials launch them, indexed by group.
//! size 1<<19 1<<22
//! global n
//! local 1
//! tolerance 1e-5 0
//! arg random float n 0 10
//! arg out float n
kernel void run(global const float* angles, global float* heights) {
  size_t i = get_group_id(0) * get_local_size(0) + get_local_id(0);
  heights[i] = 2 + sin(angles[i]) * exp(-0.1f * angles[i]);
}
