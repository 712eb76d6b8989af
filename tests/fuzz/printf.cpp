// printf's formats and records. A stray write by a kernel can leave anything in its buffer.
#include <string>

#include "fuzz.h"
#include "protocol/printf_format.h"

void try_input(std::string_view input) {
  using namespace heddle::protocol;
  expect(printf_conversions(input).find_first_not_of("*diouxXfFeEgGaAcsp") == std::string::npos);
  const std::string text = format_printf_records(input.substr(0, 256));
  expect(input.size() > sizeof(PrintfItem) || text.empty());
}
