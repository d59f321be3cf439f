receivePiece("953aa9cb", "lineage-repos-classes-0", [[32,371977992,[]]]);
