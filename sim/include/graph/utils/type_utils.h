// Names and sizes of element types and formats.
#pragma once

#include <string>

#include "../ascend_string.h"
#include "../types.h"

namespace ge {

class TypeUtils {
public:
    static std::string DataTypeToSerialString(DataType type) {
        for (const auto& each : msdump_sim::kGraphDataTypes)
            if (each.type == type) return each.name;
        return "UNDEFINED";
    }

    static DataType SerialStringToDataType(const std::string& name) {
        for (const auto& each : msdump_sim::kGraphDataTypes)
            if (name == each.name) return each.type;
        return msdump_sim::kUndefinedDataType;
    }

    static std::string FormatToSerialString(Format format) { return GetFormatName(format); }

    static Format SerialStringToFormat(const std::string& name) {
        for (const auto& each : msdump_sim::kGraphFormats)
            if (name == each.name) return each.format;
        return msdump_sim::kReservedFormat;
    }

    static AscendString DataTypeToAscendString(DataType type) { return DataTypeToSerialString(type).c_str(); }
    static AscendString FormatToAscendString(Format format) { return GetFormatName(format); }

    static bool GetDataTypeLength(DataType type, uint32_t& length) {
        const int size = GetSizeByDataType(type);
        if (size > 0) length = size;
        return size > 0;
    }
};

}  // namespace ge
