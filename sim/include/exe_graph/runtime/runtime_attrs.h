// An operator's attributes, by their place in its definition.
#pragma once

#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include "continuous_vector.h"

namespace msdump_sim {

// A value in the form that GetAttrPointer points to.
using AttributeValue = std::shared_ptr<const void>;

// A scalar lies in a zeroed word, because operators read one through types of other sizes.
template <typename Scalar>
AttributeValue attribute_value(Scalar value) {
    static_assert(std::is_arithmetic_v<Scalar> && sizeof(Scalar) <= sizeof(uint64_t));
    const auto word = std::make_shared<uint64_t>(0);
    std::memcpy(word.get(), &value, sizeof value);
    return word;
}

inline AttributeValue attribute_value(const std::string& text) {
    const auto copy = std::make_shared<std::string>(text);
    return {copy, copy->c_str()};
}

template <typename T>
AttributeValue attribute_value(const std::vector<T>& list) {
    return continuous_copy(list);
}

template <typename T>
AttributeValue attribute_value(const std::vector<std::vector<T>>& lists) {
    return std::make_shared<gert::ContinuousVectorVector>(lists);
}

// The texts follow each other, each with its NUL, and the list's size counts the texts.
inline AttributeValue attribute_value(const std::vector<std::string>& texts) {
    std::vector<char> letters;
    for (const std::string& text : texts)
        letters.insert(letters.end(), text.c_str(), text.c_str() + text.size() + 1);
    const auto list = continuous_copy(letters);
    list->SetSize(texts.size());
    return list;
}

}  // namespace msdump_sim

namespace gert {

class RuntimeAttrs {
public:
    size_t GetAttrNum() const { return values_.size(); }

    template <typename T>
    const T* GetAttrPointer(size_t index) const {
        return index < values_.size() ? static_cast<const T*>(values_[index].get()) : nullptr;
    }

    const bool* GetBool(size_t index) const { return GetAttrPointer<bool>(index); }
    const int64_t* GetInt(size_t index) const { return GetAttrPointer<int64_t>(index); }
    const float* GetFloat(size_t index) const { return GetAttrPointer<float>(index); }
    const char* GetStr(size_t index) const { return GetAttrPointer<char>(index); }
    auto GetListInt(size_t index) const { return GetAttrPointer<TypedContinuousVector<int64_t>>(index); }
    auto GetListFloat(size_t index) const { return GetAttrPointer<TypedContinuousVector<float>>(index); }
    auto GetListListInt(size_t index) const { return GetAttrPointer<ContinuousVectorVector>(index); }
    auto GetListListFloat(size_t index) const { return GetAttrPointer<ContinuousVectorVector>(index); }

    // Not in CANN.
    void append(msdump_sim::AttributeValue value) { values_.push_back(std::move(value)); }

private:
    std::vector<msdump_sim::AttributeValue> values_;
};

}  // namespace gert
