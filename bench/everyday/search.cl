// Binary search: an irregular loop of dependent, scattered loads.
//! size 1<<18 1<<24
//! global n
//! arg ramp float 65536 0 1
//! arg random float n 0 1
//! arg out int n
//! arg int 65536
kernel void run(global const float* table, global const float* wanted, global int* places, int length) {
  float key = wanted[get_global_id(0)];
  int low = 0, high = length;
  while (low < high) {
    int middle = (low + high) / 2;
    if (table[middle] < key) low = middle + 1;
    else high = middle;
  }
  places[get_global_id(0)] = low;
}
