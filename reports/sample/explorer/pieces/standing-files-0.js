receivePiece("953aa9cb", "standing-files-0", [0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0]);
