// Run by test_drivers.py, against its office.
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.Date;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Timestamp;
import java.sql.Types;
import java.util.ArrayList;
import java.util.List;

class Jdbc {
  public static void main(String[] arguments) throws SQLException {
    String url = "jdbc:postgresql://127.0.0.1:" + System.getenv("PGPORT") + "/anything";
    try (Connection db = DriverManager.getConnection(url, System.getenv("PGUSER"), System.getenv("PGPASSWORD"))) {
      metadata(db.getMetaData());
      parameters(db);
      timeout(db);
      fetchSize(db);
    }
    System.out.println("done");
  }

  static void metadata(DatabaseMetaData about) throws SQLException {
    expect("anything", read(about.getCatalogs(), "TABLE_CAT"));
    expect("crm; information_schema; pg_catalog; sales; sales.archive", read(about.getSchemas(), "TABLE_SCHEM"));
    expect("crm customers; sales orders; sales.archive Old Orders",
        read(about.getTables(null, null, "%", new String[] {"TABLE", "VIEW"}), "TABLE_SCHEM", "TABLE_NAME"));
    expect("id int4 10 0; customer int4 10 0; total numeric 12 2; placed date 13 0",
        read(about.getColumns(null, "sales", "orders", "%"), "COLUMN_NAME", "TYPE_NAME", "COLUMN_SIZE", "DECIMAL_DIGITS"));
    expect("NO", read(about.getColumns(null, null, "customers", "name"), "IS_NULLABLE"));
    expect(true, read(about.getTablePrivileges(null, "crm", "%"), "TABLE_NAME", "PRIVILEGE").contains("customers SELECT"));
    expect(true, read(about.getTypeInfo(), "TYPE_NAME").contains("timestamptz"));
    expect(true, about.getSQLKeywords().contains("qualify"));
    expect(63, about.getMaxColumnNameLength());
    expect(Connection.TRANSACTION_READ_COMMITTED, about.getDefaultTransactionIsolation());
    for (ResultSet none : List.of(
        about.getPrimaryKeys(null, "sales", "orders"), about.getIndexInfo(null, "sales", "orders", false, true),
        about.getImportedKeys(null, "sales", "orders"), about.getExportedKeys(null, "sales", "orders"),
        about.getBestRowIdentifier(null, "sales", "orders", 0, true), about.getProcedures(null, null, "%"),
        about.getFunctions(null, null, "%"), about.getProcedureColumns(null, null, "%", "%"),
        about.getUDTs(null, null, "%", null))) {
      expect(false, none.next());
    }
  }

  static void parameters(Connection db) throws SQLException {
    PreparedStatement find = db.prepareStatement(
        "SELECT id, total, placed, [id], placed::TIMESTAMP = ? AS same FROM orders WHERE total = ? AND placed = ?");
    expect(Types.DATE, find.getParameterMetaData().getParameterType(3));
    expect(Types.NUMERIC, find.getMetaData().getColumnType(2));
    // From its fifth run, the driver names the statement and takes values as binary.
    for (int id = 1; id <= 8; ++id) {
      String day = "2026-01-0" + (id + 1);
      find.setTimestamp(1, Timestamp.valueOf(day + " 00:00:00"));
      find.setBigDecimal(2, BigDecimal.valueOf(id, 2));
      find.setDate(3, Date.valueOf(day));
      ResultSet row = find.executeQuery();
      expect(true, row.next());
      expect(List.of(id, BigDecimal.valueOf(id, 2), Date.valueOf(day), id, true),
          List.of(row.getObject(1), row.getObject(2), row.getObject(3), ((Object[]) row.getArray(4).getArray())[0], row.getObject(5)));
    }
    expect(true, db.isValid(60));
    expect("public", db.getSchema());
  }

  static void timeout(Connection db) throws SQLException {
    Statement slow = db.createStatement();
    slow.setQueryTimeout(1);
    try {
      slow.executeQuery("SELECT max(hash(n)) FROM range(1000000000000000) t(n)");
      throw new AssertionError("the query was not cancelled");
    } catch (SQLException cancelled) {
      expect("57014", cancelled.getSQLState());
    }
  }

  static void fetchSize(Connection db) throws SQLException {
    db.setAutoCommit(false);
    db.setReadOnly(true);
    Statement endless = db.createStatement();
    Statement orders = db.createStatement();
    endless.setFetchSize(70);
    orders.setFetchSize(1000);
    // The first result would never arrive whole.
    ResultSet numbers = endless.executeQuery("FROM range(1, 1000000000000000)");
    long count = 0;
    for (ResultSet ids = orders.executeQuery("SELECT id FROM orders ORDER BY id"); ids.next() && numbers.next(); ++count) {
      expect(numbers.getLong(1), ids.getLong(1));
    }
    expect(5000L, count);
    db.rollback();
  }

  static String read(ResultSet rows, String... columns) throws SQLException {
    List<String> lines = new ArrayList<>();
    while (rows.next()) {
      List<String> values = new ArrayList<>();
      for (String column : columns) values.add(rows.getString(column));
      lines.add(String.join(" ", values));
    }
    return String.join("; ", lines);
  }

  static void expect(Object expected, Object found) {
    if (!expected.equals(found)) throw new AssertionError("expected " + expected + " but found " + found);
  }
}
