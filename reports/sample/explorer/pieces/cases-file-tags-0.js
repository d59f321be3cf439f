receivePiece("ea27f201", "cases-file-tags-0", [["case","0"],["case","1"],["case","2"]]);
