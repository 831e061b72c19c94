"""What the tests and benchmarks share: a RESP client and throwaway servers."""
