"""Running a captured launch again and judging the result."""
