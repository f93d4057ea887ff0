"""Events in standard formats, each written as a stream."""
