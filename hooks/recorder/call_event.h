// Makes an event of a call's arguments, as the call table directs.
#pragma once

#include "event.h"

// Begins an event with the fields of every parameter. Out-parameters are 0 until event_set_result.
void event_from_call(struct event* event, const struct call* call, const uint64_t* args, enum trust trust);
void event_set_result(struct event* event, const struct call* call, const uint64_t* args, int32_t status);
