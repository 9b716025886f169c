// Names from inside the vendor's library, which operators and template libraries call although no manual has
// them.
#pragma once

#include "image_load.h"
#include "load.h"
#include "mmad.h"

namespace AscendC {

MSDUMP_CALL void Load3DSetFMatrixCal(uint16_t height, uint16_t width, const uint8_t padding[4]) {
    SetFmatrix(height, width, padding, FmatrixMode::FMATRIX_LEFT);
}

template <typename Element>
MSDUMP_CALL void Load3DSetPaddingCal(Element value) {
    SetLoadDataPaddingValue(value);
}

MSDUMP_CALL void SetNdParaImpl(uint64_t word) {
    msdump_sim::cube::set_register("SetNdParaImpl", msdump_sim::cube::kResultMatrices, word);
}

template <typename... Arguments>
MSDUMP_CALL void MmadImpl(const Arguments&... arguments) {
    Mmad(arguments...);
}

template <typename Element, typename Source, typename How>
MSDUMP_CALL void LoadDataImpl(const LocalTensor<Element>& dst, const Source& src, const How& how) {
    LoadData(dst, src, how);
}

template <typename Element, const IsResetLoad3dConfig& kConfig, typename Value>
MSDUMP_CALL void LoadDataImpl(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,
                              const LoadData3DParamsV2<Value>& how) {
    LoadData<Element, kConfig>(dst, src, how);
}

}  // namespace AscendC
