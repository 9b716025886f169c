"""Running a program under the hooks and writing what it launches."""
