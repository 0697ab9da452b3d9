"""The blind board: a value with no identity in it, and its renderers."""

from rounds.board.builder import build_board
from rounds.board.masks import Mask
from rounds.board.values import Board, BoardCase, BoardColumn, CaseOutput, Cell, FileChange, Line
