// Adds up a matrix of 1 MB along its rows, and then along its columns.
enum { SIDE = 512 };
static volatile int matrix[SIDE][SIDE];

__attribute__((noinline)) static int by_rows(void)
{
    int sum = 0;
    for (int row = 0; row < SIDE; row++)
        for (int column = 0; column < SIDE; column++)
            sum += matrix[row][column]; // along a row
    return sum;
}

__attribute__((noinline)) static int by_columns(void)
{
    int sum = 0;
    for (int column = 0; column < SIDE; column++)
        for (int row = 0; row < SIDE; row++)
            sum += matrix[row][column]; // down a column
    return sum;
}

int main(void)
{
    int sum = by_rows();
    return sum + by_columns();
}
