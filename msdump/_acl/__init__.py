"""What msdump knows about the CANN runtime: its calls, codes and structures."""
