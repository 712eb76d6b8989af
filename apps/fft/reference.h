#pragma once
#ifdef __cplusplus
extern "C" {
#endif

/// The radix-2 FFT of one row, as a plain loop. The arrays hold `size` pairs of numbers, and roots[k] is
/// exp(-2 pi i k / size).
void float_fft_in_c(const float* from, float* to, const float* roots, long size, int inverse);
void double_fft_in_c(const double* from, double* to, const double* roots, long size, int inverse);

#ifdef __cplusplus
}
#endif
