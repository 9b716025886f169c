// An input or output of an operator: its type, format and shape, and its values if the host has them.
#pragma once

#include <utility>
#include <vector>

#include "../../graph/error_codes.h"
#include "../../graph/types.h"
#include "storage_shape.h"

namespace gert {

class StorageFormat {
public:
    StorageFormat() = default;
    StorageFormat(ge::Format origin, ge::Format storage) : origin_(origin), storage_(storage) {}

    ge::Format GetOriginFormat() const { return origin_; }
    ge::Format GetStorageFormat() const { return storage_; }

private:
    ge::Format origin_ = msdump_sim::kPlainFormat;
    ge::Format storage_ = msdump_sim::kPlainFormat;
};

class CompileTimeTensorDesc {
public:
    CompileTimeTensorDesc() = default;
    CompileTimeTensorDesc(ge::DataType type, StorageFormat format) : type_(type), format_(format) {}

    ge::DataType GetDataType() const { return type_; }
    void SetDataType(ge::DataType type) { type_ = type; }
    const StorageFormat& GetFormat() const { return format_; }
    ge::Format GetOriginFormat() const { return format_.GetOriginFormat(); }
    ge::Format GetStorageFormat() const { return format_.GetStorageFormat(); }

private:
    ge::DataType type_ = msdump_sim::kUndefinedDataType;
    StorageFormat format_;
};

class Tensor : public CompileTimeTensorDesc {
public:
    Tensor() = default;
    Tensor(const StorageShape& shape, StorageFormat format, ge::DataType type,
           std::vector<uint8_t> values = {})
        : CompileTimeTensorDesc(type, format), shape_(shape), values_(std::move(values)) {}

    const StorageShape& GetShape() const { return shape_; }
    const Shape& GetOriginShape() const { return shape_.GetOriginShape(); }
    const Shape& GetStorageShape() const { return shape_.GetStorageShape(); }
    Shape& MutableOriginShape() { return shape_.MutableOriginShape(); }
    Shape& MutableStorageShape() { return shape_.MutableStorageShape(); }
    int64_t GetShapeSize() const { return GetStorageShape().GetShapeSize(); }
    size_t GetSize() const { return ge::GetSizeInBytes(GetShapeSize(), GetDataType()); }

    // Null unless the caller gave the values.
    const void* GetAddr() const { return values_.empty() ? nullptr : values_.data(); }

    template <typename T>
    const T* GetData() const {
        return static_cast<const T*>(GetAddr());
    }

private:
    StorageShape shape_;
    std::vector<uint8_t> values_;
};

}  // namespace gert
