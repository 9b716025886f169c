// A planned launch, and the record in which aclnn tells the runtime of its operator and its tensors.
#pragma once

#include <cstdint>
#include <string>

#include "acl/acl.h"
#include "profiling/aprof_pub.h"

constexpr int kMaxOperands = 3;

struct Operand {
    uint64_t address;
    uint64_t bytes;
    uint64_t shape[2];
    uint32_t rank;
    uint32_t dtype;
    uint32_t format;
    uint32_t is_output;
};

struct Launch {
    aclrtFuncHandle function;
    char type[32];
    uint64_t tiling[2];
    uint32_t operand_count;
    Operand operands[kMaxOperands];
};

inline bool wants_operator_records(aclrtStream stream) {
    aclrtStreamAttrValue value = {};
    return aclrtGetStreamAttribute(stream, ACL_STREAM_ATTR_CACHE_OP_INFO, &value) == ACL_SUCCESS &&
           value.cacheOpInfoSwitch != 0;
}

inline uint64_t hash_of(const std::string& name) { return MsprofGetHashId(name.data(), name.size()); }

// It follows its launch. A refusal does not fail the operator.
inline void write_operator_record(const std::string& api, const Launch& launch) {
    struct Tensor {
        uint32_t is_output, format, dtype, shape[8];
    };
    struct {
        uint32_t task_type, block_count;
        uint64_t node_name, type, attributes, spare;
        uint32_t flags, tensor_count;
        Tensor tensors[kMaxOperands];
    } record = {};
    constexpr uint32_t kVectorTask = 2;
    const std::string type = launch.type;
    record.task_type = kVectorTask;
    record.block_count = 1;
    record.node_name = hash_of(api + "_" + type + "AiCore_" + type);
    record.type = hash_of(type);
    record.tensor_count = launch.operand_count;
    for (uint32_t i = 0; i < launch.operand_count; i++) {
        const Operand& operand = launch.operands[i];
        record.tensors[i] = {operand.is_output, operand.format, operand.dtype, {}};
        for (uint32_t axis = 0; axis < operand.rank; axis++)
            record.tensors[i].shape[axis] = operand.shape[axis];
    }
    aclrtCacheLastTaskOpInfo(&record, sizeof record - (kMaxOperands - launch.operand_count) * sizeof(Tensor));
}
