// A histogram straight into global memory.
//! size 1<<21 1<<26
//! global n
//! arg random uchar n 0 256
//! arg out int 256
kernel void run(global const uchar* in, global int* bins) { atomic_inc(&bins[in[get_global_id(0)]]); }
