#pragma once
// Printed by fit_polynomials.py. Each error is relative to the built-in's result.
#include "builtins/math/real.h"

namespace heddle::builtins {

// (exp(x) - 1 - x) / x^2
inline float exp_polynomial(float x) {  // On [-0.3467, 0.3467], within 2^-24.5.
  return horner(x, 0x1.fffffep-2F, 0x1.55557ap-3F, 0x1.555854p-5F, 0x1.11ad8ep-7F, 0x1.69e93cp-10F);
}
inline double exp_polynomial(double x) {  // On [-0.3467, 0.3467], within 2^-56.5.
  return horner(x, 0x1p-1, 0x1.5555555555559p-3, 0x1.555555555555bp-5, 0x1.111111110f6f1p-7, 0x1.6c16c16c1402p-10,
                0x1.a01a01af53a82p-13, 0x1.a01a01aa9b15bp-16, 0x1.71ddfb761706p-19, 0x1.27e4f8419eef3p-22,
                0x1.af554909ae338p-26, 0x1.1ee4c9a89defap-29);
}

// (log(1 + x) - x) / x^2
inline float log_polynomial(float x) {  // On [-0.293, 0.4143], within 2^-24.2.
  return horner(x, -0x1.fffffap-2F, 0x1.5555acp-2F, -0x1.000374p-2F, 0x1.99243cp-3F, -0x1.53c03ap-3F, 0x1.2ef946p-3F,
                -0x1.217f9ap-3F, 0x1.6a46c4p-4F);
}

// 2 (atanh(s) - s) / s^3, x = s^2
inline float atanh_polynomial(float x) {  // On [0, 0.02944], within 2^-35.2.
  return horner(x, 0x1.555554p-1F, 0x1.999c26p-2F, 0x1.23d3ep-2F, 0x1.f13aap-3F);
}
inline double atanh_polynomial(double x) {  // On [0, 0.02944], within 2^-59.5.
  return horner(x, 0x1.5555555555592p-1, 0x1.999999997ff06p-2, 0x1.24924941e30cbp-2, 0x1.c71c521285a58p-3,
                0x1.74663d5ccc697p-3, 0x1.39a1dc13397fep-3, 0x1.2f044791ccd0ep-3);
}

// 2 (atanh(s) - s - s^3 / 3) / s^5, x = s^2
inline double atanh_rest_polynomial(double x) {  // On [0, 0.02944], within 2^-73.5.
  return horner(x, 0x1.9999999999996p-2, 0x1.2492492492f51p-2, 0x1.c71c71c5968fbp-3, 0x1.745d1829564f1p-3,
                0x1.3b1364c96661p-3, 0x1.11206f273bd53p-3, 0x1.de3d720e50159p-4, 0x1.eac5aedb2b0f7p-4);
}

// (sin(r) - r) / r^3, x = r^2
inline float sin_polynomial(float x) {  // On [0, 0.64], within 2^-27.8.
  return horner(x, -0x1.555544p-3F, 0x1.1106b4p-7F, -0x1.99122ap-13F);
}
inline double sin_polynomial(double x) {  // On [0, 0.618], within 2^-58.0.
  return horner(x, -0x1.5555555555549p-3, 0x1.111111110f893p-7, -0x1.a01a019c12512p-13, 0x1.71de3576fa1b1p-19,
                -0x1.ae5e64e059779p-26, 0x1.5d926fd2216b5p-33);
}

// (cos(r) - 1) / x, x = r^2
inline float cos_polynomial(float x) {  // On [0, 0.64], within 2^-32.6.
  return horner(x, -0x1p-1F, 0x1.555548p-5F, -0x1.6c0af4p-10F, 0x1.999104p-16F);
}
inline double cos_polynomial(double x) {  // On [0, 0.618], within 2^-63.7.
  return horner(x, -0x1p-1, 0x1.555555555554bp-5, -0x1.6c16c16c15006p-10, 0x1.a01a019c8ca5cp-16, -0x1.27e4f7ef34ccp-22,
                0x1.1ee9d9e71e404p-29, -0x1.8fa566f0c0f77p-37);
}

// (sin(r) - r) / r^3, x = r^2
inline float wide_sin_polynomial(float x) {  // On [0, 2.48], within 2^-27.4.
  return horner(x, -0x1.55554cp-3F, 0x1.110ed4p-7F, -0x1.9f6ed2p-13F, 0x1.5d9eaap-19F);
}

// (asin(r) - r) / r^3, x = r^2
inline float asin_polynomial(float x) {  // On [0, 0.25], within 2^-27.6.
  return horner(x, 0x1.5555cap-3F, 0x1.33016ap-4F, 0x1.748a2cp-5F, 0x1.8bb544p-6F, 0x1.59cc8p-5F);
}
inline double asin_polynomial(double x) {  // On [0, 0.25], within 2^-55.9.
  return horner(x, 0x1.5555555555387p-3, 0x1.333333336f883p-4, 0x1.6db6db41d3e54p-5, 0x1.f1c72c6d53b76p-6,
                0x1.6e89ef7903353p-6, 0x1.1c6c27ccb904cp-6, 0x1.c6f87cafcebf7p-7, 0x1.8ee4ac63da9ep-7,
                0x1.aab385a8ebbc1p-8, 0x1.40b1f2d558fd7p-6, -0x1.0af4e24a10f43p-6, 0x1.05ce59acb268ap-5);
}

// (atan(r) - r) / r^3, x = r^2
inline float atan_polynomial(float x) {  // On [0, 1], within 2^-25.7.
  return horner(x, -0x1.5554e6p-2F, 0x1.997ae8p-3F, -0x1.231bbp-3F, 0x1.b56abap-4F, -0x1.36838ep-4F, 0x1.64d128p-5F,
                -0x1.0fb166p-6F, 0x1.85edd2p-9F);
}
inline double atan_polynomial(double x) {  // On [0, 1], within 2^-55.4.
  return horner(x, -0x1.555555555552ap-2, 0x1.9999999995aebp-3, -0x1.24924923923e6p-3, 0x1.c71c71842813fp-4,
                -0x1.745d11fb31fa7p-4, 0x1.3b136a176857fp-4, -0x1.110e6d92c6fa7p-4, 0x1.e1bcf7a8e84e2p-5,
                -0x1.ae644cd921cc5p-5, 0x1.82eead67e464ap-5, -0x1.59d7ecb6bbca4p-5, 0x1.2c980ef5fabf4p-5,
                -0x1.eb49081f6889ap-6, 0x1.69d84fbe06332p-6, -0x1.ca974745f2d44p-7, 0x1.dc0405468e5c9p-8,
                -0x1.7ea5f77a08fe3p-9, 0x1.ba3c26726f453p-11, -0x1.44a3689c597cfp-13, 0x1.c4a2480638107p-17);
}

// (sinh(r) - r) / r^3, x = r^2
inline float sinh_polynomial(float x) {  // On [0, 1], within 2^-25.2.
  return horner(x, 0x1.55559ap-3F, 0x1.10f6fap-7F, 0x1.ab5438p-13F);
}
inline double sinh_polynomial(double x) {  // On [0, 1], within 2^-61.7.
  return horner(x, 0x1.5555555555556p-3, 0x1.111111111102p-7, 0x1.a01a01a036c69p-13, 0x1.71de3a3b6a529p-19,
                0x1.ae646f97e0851p-26, 0x1.61171cf1eab7cp-33, 0x1.b5bb7478fd693p-41);
}

// erf(r) / r, x = r^2
inline float erf_polynomial(float x) {  // On [0, 1], within 2^-23.9.
  return horner(x, 0x1.20dd74p+0F, -0x1.812632p-2F, 0x1.cdff7ap-4F, -0x1.b5276p-6F, 0x1.3fd4ccp-8F, -0x1.1ec12ep-11F);
}
inline double erf_polynomial(double x) {  // On [0, 1], within 2^-55.5.
  return horner(x, 0x1.20dd750429b6dp+0, -0x1.812746b03799cp-2, 0x1.ce2f21a03f78ep-4, -0x1.b82ce311a3124p-6,
                0x1.565bccedd88e1p-8, -0x1.c02dae8ab8244p-11, 0x1.f9a292237aa1bp-14, -0x1.f4c7e3a2dabp-17,
                0x1.b968474eb488bp-20, -0x1.5b78eb5cc4f4bp-23, 0x1.d352d4e6bd4c6p-27, -0x1.a097126e7a132p-31);
}

// log2(erfc(1 + x))
inline float erf_tail_polynomial(float x) {  // On [0, 3], within 2^-26.9.
  return horner(x, -0x1.558eaep+1F, -0x1.e75306p+1F, -0x1.37666ap+0F, -0x1.e8d674p-5F, 0x1.c72f28p-7F, -0x1.315368p-9F,
                0x1.7cbe14p-13F);
}

// erfc(r) exp(r^2) / x, x = 1 / (1 + 5 r / 16)
inline float erfc_polynomial(float x) {  // On [0.24, 1], within 2^-23.4.
  return horner(x, 0x1.69516cp-3F, 0x1.651b1cp-3F, 0x1.73042p-3F, 0x1.9ed10cp-4F, 0x1.ca8fccp-3F, 0x1.26bc22p-7F,
                0x1.4a0c16p-5F, 0x1.491b3ep-3F, -0x1.12e602p-4F);
}
inline double erfc_polynomial(double x) {  // On [0.104, 1], within 2^-55.4.
  return horner(x, 0x1.6914d245410b2p-3, 0x1.6914d241500b6p-3, 0x1.57734e8c8f19fp-3, 0x1.34303955fda0ep-3,
                0x1.01e19cf96dfefp-3, 0x1.8b4e2c364f6e2p-4, 0x1.0e071c84a4fe4p-4, 0x1.2b4926c558d2p-5,
                0x1.4ea6464e2d63dp-6, -0x1.8a5d681e97accp-6, 0x1.597c031ba372dp-4, -0x1.21bf2bd91cddep-2,
                0x1.6358f3c9a8b65p-1, -0x1.7301beee7509bp+0, 0x1.3db05fb0daeeap+1, -0x1.baa4bb1f68607p+1,
                0x1.f2d03c7bbe085p+1, -0x1.bdc6bc5940272p+1, 0x1.3435dbf603d07p+1, -0x1.40f47bb0ba22ap+0,
                0x1.e5ec6aa6aae16p-2, -0x1.f9185a7726c43p-4, 0x1.42ddddb3f8255p-6, -0x1.7f72d3cae4456p-10);
}

// (x^1.6 - 1) / (x - 1)
inline float srgb_decode_polynomial(float x) {  // On [0.548, 1], within 2^-26.1.
  return horner(x, 0x1.02a23cp+0F, 0x1.92afbp-1F, -0x1.61f952p-2F, 0x1.da88e4p-3F, -0x1.a96802p-4F, 0x1.58d64p-6F);
}

// x^(4 / 2.4)
inline float srgb_encode_polynomial(float x) {  // On [0.236, 1], within 2^-19.5.
  return horner(x, -0x1.19ec38p-8F, 0x1.0ed25ep-3F, 0x1.4b8cbep+0F, -0x1.9e6d5p-1F, 0x1.3f8a2p-1F, -0x1.35d552p-2F,
                0x1.099e58p-4F);
}

// (1 / gamma(1 + x) - 1) / x
inline double gamma_polynomial(double x) {  // On [-0.5, 0.5], within 2^-57.3.
  return horner(x, 0x1.2788cfc6fb619p-1, -0x1.4fcf4026afa2ep-1, -0x1.5815e8fa27192p-5, 0x1.5512320b43b43p-3,
                -0x1.59af103c2ecf6p-5, -0x1.3b4af2838d827p-7, 0x1.d919c523f97f1p-8, -0x1.31711369de95bp-10,
                -0x1.c364f8799cb1fp-13, 0x1.0c8aa8edff803p-13, -0x1.51cfbe3dfc7d3p-16, -0x1.502a9b835d927p-20,
                0x1.306877449a771p-20, -0x1.af49901cd57c3p-23, 0x1.2ce5cce4075d4p-28);
}

}  // namespace heddle::builtins
