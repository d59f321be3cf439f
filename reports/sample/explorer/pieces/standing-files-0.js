receivePiece("cdad53fe", "standing-files-0", [0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0]);
