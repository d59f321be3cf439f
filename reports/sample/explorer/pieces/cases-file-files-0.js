receivePiece("953aa9cb", "cases-file-files-0", [0,0,1,0,1,0,1,1,1,1,0,0,0,1,2,1,0,0]);
