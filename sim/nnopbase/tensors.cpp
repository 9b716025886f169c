// libnnopbase.so. With no operators to read a tensor's shape and type, only its address is kept.
#include <new>

#include "aclnn/acl_meta.h"

struct aclTensor {
    void* data;
};

namespace {

aclnnStatus rebind(const aclOpExecutor* executor, aclTensor* tensor, void* address) {
    if (tensor == nullptr) return ACLNN_ERR_INNER_NULLPTR;
    // As in CANN, the tensor changes even if the call then fails.
    tensor->data = address;
    return executor != nullptr ? ACLNN_SUCCESS : ACLNN_ERR_INNER_NULLPTR;
}

}  // namespace

aclTensor* aclCreateTensor(const int64_t* viewDims, uint64_t viewDimsNum, aclDataType /*dataType*/,
                           const int64_t* /*stride*/, int64_t /*offset*/, aclFormat /*format*/,
                           const int64_t* storageDims, uint64_t storageDimsNum, void* data) {
    if ((viewDims == nullptr && viewDimsNum != 0) || (storageDims == nullptr && storageDimsNum != 0))
        return nullptr;
    return new (std::nothrow) aclTensor{data};
}

aclnnStatus aclInitTensor(aclTensor* tensor, const int64_t* /*viewDims*/, uint64_t /*viewDimsNum*/,
                          aclDataType /*dataType*/, const int64_t* /*stride*/, int64_t /*offset*/,
                          aclFormat /*format*/, const int64_t* /*storageDims*/, uint64_t /*storageDimsNum*/,
                          void* data) {
    if (tensor == nullptr) return ACLNN_ERR_PARAM_NULLPTR;
    tensor->data = data;
    return ACLNN_SUCCESS;
}

aclnnStatus aclDestroyTensor(const aclTensor* tensor) {
    delete tensor;
    return ACLNN_SUCCESS;
}

aclnnStatus aclSetRawTensorAddr(aclTensor* tensor, void* addr) {
    if (tensor == nullptr) return ACLNN_ERR_PARAM_NULLPTR;
    tensor->data = addr;
    return ACLNN_SUCCESS;
}

aclnnStatus aclGetRawTensorAddr(const aclTensor* tensor, void** addr) {
    if (tensor == nullptr || addr == nullptr) return ACLNN_ERR_PARAM_NULLPTR;
    *addr = tensor->data;
    return ACLNN_SUCCESS;
}

aclnnStatus aclSetTensorAddr(aclOpExecutor* executor, size_t /*index*/, aclTensor* tensor, void* addr) {
    return rebind(executor, tensor, addr);
}

aclnnStatus aclSetInputTensorAddr(aclOpExecutor* executor, size_t /*index*/, aclTensor* tensor, void* addr) {
    return rebind(executor, tensor, addr);
}

aclnnStatus aclSetOutputTensorAddr(aclOpExecutor* executor, size_t /*index*/, aclTensor* tensor, void* addr) {
    return rebind(executor, tensor, addr);
}
