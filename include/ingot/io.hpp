// Printing tensors to streams.
#pragma once

#include <ingot/ingot.hpp>
#include <ingot/io/print.hpp>
