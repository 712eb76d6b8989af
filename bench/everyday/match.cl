// How much of a pattern matches at each place in a text.
//! size 1<<22 1<<28
//! global n-16
//! arg random uchar n 97 101
//! arg random uchar 16 97 101
//! arg out uchar n
//! arg int 6
kernel void run(global const uchar* text, constant uchar* pattern, global uchar* found, int m) {
  size_t i = get_global_id(0);
  int k = 0;
  while (k < m && text[i + k] == pattern[k]) k++;
  found[i] = k;
}
