receivePiece("cdad53fe", "lineage-repos-classes-0", [[32,371977992,[]]]);
