#pragma once

// Runs unmodified concurrent code under a controlled scheduler.

#include <tidypool/check/contract.hpp>
#include <tidypool/check/executor.hpp>
#include <tidypool/check/explore.hpp>
#include <tidypool/check/linearizable.hpp>
#include <tidypool/check/report.hpp>
