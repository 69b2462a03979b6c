"""The log's formats, Merkle proofs and signatures, without Django."""
