"""Operations that run translations."""
