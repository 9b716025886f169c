// Compares an output on the device with its expected bytes.
#pragma once

#include "device.h"

// The counts are of elements.
struct Comparison {
    uint64_t total = 0;
    // Their bits are not the expected ones.
    uint64_t unequal = 0;
    uint64_t beyond_tolerance = 0;
    // Their bits are not those that the run started with.
    uint64_t written = 0;
    uint64_t written_wrongly = 0;
    // The first element beyond tolerance, in words.
    std::string first;
};

Comparison compare(const Output& output, const Region& region, const Device& device, const DataFolder& data,
                   bool was_spoiled = false);
