// Three passes over a row of its own for each work-item.
//! size 2048 65536
//! global n
//! tolerance 1e-4 0
//! arg random float n*1000 -5 5
//! arg out float n*1000
//! arg int 1000
kernel void run(global const float* in, global float* out, int m) {
  in += get_global_id(0) * m;
  out += get_global_id(0) * m;
  float top = -INFINITY, sum = 0;
  for (int i = 0; i < m; i++) top = fmax(top, in[i]);
  for (int i = 0; i < m; i++) sum += out[i] = exp(in[i] - top);
  for (int i = 0; i < m; i++) out[i] /= sum;
}
