receivePiece("953aa9cb", "cases-file-tags-0", [["case","0"],["case","1"],["case","2"]]);
