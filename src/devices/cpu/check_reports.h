#pragma once
#include "devices/cpu/launch_checker.h"

namespace heddle::cpu {

struct CheckedLaunch {
  const KernelLaunch& launch;
  const protocol::CheckTables& tables;
  const protocol::CheckedArgument* arguments;
  const char* block;
};

/// Words what a checked kernel found, and reports it.
void print_finding(const CheckedLaunch& checked, const protocol::CheckSite& site,
                   const LaunchChecker::Finding& finding);

}  // namespace heddle::cpu
