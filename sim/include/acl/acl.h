// The simulated ACL: everything that a host program needs.
#pragma once

#include "acl_base.h"
#include "acl_rt.h"

#define ACL_MAJOR_VERSION 1
#define ACL_MINOR_VERSION 17
#define ACL_PATCH_VERSION 0

#ifdef __cplusplus
extern "C" {
#endif

aclError aclInit(const char* configPath);
aclError aclFinalize(void);
aclError aclrtGetVersion(int32_t* majorVersion, int32_t* minorVersion, int32_t* patchVersion);
// What failed on this thread since the last time it asked, or null. Valid until it asks again.
const char* aclGetRecentErrMsg(void);

#ifdef __cplusplus
}
#endif
