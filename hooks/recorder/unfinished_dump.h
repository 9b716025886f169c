// A blocking dump whose launch has been made, and whose outputs Python has yet to save.
#pragma once

#include "conversation.h"
#include "thread.h"

// Takes the conversation over.
void unfinished_dump_keep(struct thread_state* thread, const struct conversation* talk);

// Lets Python save the outputs of the thread's last launch, if it is still waiting to.
void unfinished_dump_finish(struct thread_state* thread);
