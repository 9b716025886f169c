// Every instruction and ordering of a launch, in the order of the run. msdump/_replay/inside/log.py reads it.
#pragma once

#include <fstream>

#include "engine/core.h"

namespace sim {

class InstructionLog {
public:
    explicit InstructionLog(const std::string& folder) : file_(folder + "/instructions", std::ios::binary) {}

    void add(Core& core, const Step& step, const Footprint& footprint);
    void add(const Core& core, const Sync& sync, bool is_automatic = false);
    void add_automatic(const Core& core, Site site, Pipe source, Pipe destination);
    void end_block(const Core& core);
    void flush() { file_.flush(); }

private:
    // The first five are those of Sync::Kind.
    enum class Kind : uint8_t { kStep = 5, kEndOfBlock, kCut };

    struct Record {
        uint32_t block;
        Site site;
        Kind kind;
        Pipe pipe;
        // The compiler's automatic synchronisation has added it.
        bool is_automatic = false;
        Space from = Space::kNone;
        Space to = Space::kNone;
        Type type = Type::kOpaque;
        Operation operation{};
        // Repeats, rows of a copy, or the products of fractals in a matrix product.
        uint64_t work = 0;
        // What a copy or a scalar access moves, or else what the step writes.
        uint64_t bytes = 0;
        // Of a flag or a round. For a step or the end of a block, the most UB that the block has reserved.
        uint64_t token = 0;
        // Of the bytes that the step has written, wherever they lie.
        uint64_t digest = 0;
        double first_value = 0;
    };

    void write(const Record& record);

    std::ofstream file_;
    uint64_t count_ = 0;
};

}  // namespace sim
