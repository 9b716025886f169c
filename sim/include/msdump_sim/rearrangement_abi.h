// The instructions that sort, transpose and gather whole data blocks. The rules of engine_abi.h hold here
// too.
#pragma once

#include "engine_abi.h"

namespace msdump_sim {

constexpr Operation rearrangement(uint16_t number) {
    return static_cast<Operation>(static_cast<uint16_t>(Operation::kFirstRearrangement) + number);
}

// The sources are the scores and their indices.
inline constexpr Operation kSortRecords = rearrangement(0);
// The source spans the lists. Parameters: the four addresses, the four lengths in 16 bits each, and a bit for
// each list that takes part. The mode says whether it stops when a list runs out.
inline constexpr Operation kMergeRecords = rearrangement(1);
// The operands span the blocks. Parameters: a pointer to a BlockLists. The mode holds kToHighHalf and
// kFromHighHalf.
inline constexpr Operation kTransposeBlocks = rearrangement(2);
// Parameters: matrices, and the rows and columns of each in the source.
inline constexpr Operation kTransposeMatrices = rearrangement(3);
// The second source holds a byte offset for each data block of the result.
inline constexpr Operation kGatherBlocks = rearrangement(4);
// From int16_t to bytes, which fill one half of each data block: the high one if the mode is set. The second
// source is one conversion word, or a table with a word for each lane of a data block.
inline constexpr Operation kCastToHalfBlocks = rearrangement(5);

// A conversion word starts with a float, of which the low bits are ignored.
inline constexpr unsigned kDeqOffsetShift = 37;
inline constexpr unsigned kDeqOffsetBits = 9;
inline constexpr unsigned kDeqSignShift = 46;

// A mode of Operation::kPack, in which the mask register holds the count and says whether it applies.
inline constexpr uint8_t kCountsAsRegisterSays = 2;

// A record is a score, with an index in its last four bytes.
inline constexpr uint64_t kRecordBytes = 8;
inline constexpr size_t kMergedLists = 4;

inline constexpr size_t kListedBlocks = 16;
inline constexpr uint8_t kToHighHalf = 1;
inline constexpr uint8_t kFromHighHalf = 2;

// Addresses in UB.
struct BlockLists {
    uint64_t results[kListedBlocks];
    uint64_t sources[kListedBlocks];
};

}  // namespace msdump_sim
