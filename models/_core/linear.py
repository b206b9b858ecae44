"""Square matrices, stored row by row from an offset in a flat array."""


def invert(matrix: list[float], offset: int, size: int, swaps: list[int]) -> bool:
    """Inverts in place by Gauss-Jordan elimination, and gives False if the matrix is singular.

    `swaps` is working room.
    """
    for column in range(size):
        top = best = offset + column * size
        swaps[column] = column
        for row in range(column + 1, size):
            start = offset + row * size
            if abs(matrix[start + column]) > abs(matrix[best + column]):
                best, swaps[column] = start, row
        if matrix[best + column] == 0.0:
            return False
        share = 1.0 / matrix[best + column]
        matrix[best + column] = 1.0
        for k in range(size):
            scaled = share * matrix[best + k]
            matrix[best + k] = matrix[top + k]
            matrix[top + k] = scaled
        for row in range(size):
            start = offset + row * size
            factor = matrix[start + column]
            if row != column and factor != 0.0:
                matrix[start + column] = 0.0
                for k in range(size):
                    matrix[start + k] -= factor * matrix[top + k]
    for column in range(size - 1, -1, -1):
        for row in range(size):
            here, there = offset + row * size + column, offset + row * size + swaps[column]
            matrix[here], matrix[there] = matrix[there], matrix[here]
    return True


def multiply(product: list[float], blocks: list[float], vector: list[float], size: int) -> None:
    """Multiplies a vector by a matrix that has only blocks of this size on its diagonal."""
    first = 0
    entry = 0
    for row in range(len(vector)):
        if row - first == size:
            first = row
        total = 0.0
        column = first
        for _ in range(size):
            total += blocks[entry] * vector[column]
            entry += 1
            column += 1
        product[row] = total
