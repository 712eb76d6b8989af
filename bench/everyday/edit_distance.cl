// The edit distance of words of uneven length, with a private row.
//! size 1<<13 1<<20
//! global n
//! local 64
//! arg random uchar n*32 97 101
//! arg random uchar 32 97 101
//! arg random int n 8 33
//! arg out int n
kernel void run(global const uchar* words, constant uchar* key, global const int* lengths, global int* out) {
  int id = get_global_id(0), len = lengths[id], row[33];
  for (int j = 0; j <= 32; j++) row[j] = j;
  for (int i = 1; i <= len; i++) {
    int diagonal = row[0];
    row[0] = i;
    for (int j = 1; j <= 32; j++) {
      int up = row[j];
      row[j] = min(min(up, row[j - 1]) + 1, diagonal + (words[id * 32 + i - 1] != key[j - 1]));
      diagonal = up;
    }
  }
  out[id] = row[32];
}
