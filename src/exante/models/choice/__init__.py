"""The choice model: what she takes unaided."""
