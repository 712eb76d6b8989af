#include "fft/reference.h"

#define NAME float_fft_in_c
#define REAL float
#include "fft/reference_loop.h"

#define NAME double_fft_in_c
#define REAL double
#include "fft/reference_loop.h"
