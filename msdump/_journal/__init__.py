"""The recorder's protocol, its journal, and the conversations with threads that wait in it."""
